"""The questions that are asked of a result. Each file has one's fits, answer, keys, figures and sentences."""

from phenotax.checks.by_subject import BySubject
from phenotax.checks.calibration import Calibration
from phenotax.checks.carried import CarriedForward
from phenotax.checks.confounders import Confounders
from phenotax.checks.covariates import Covariates
from phenotax.checks.cross_check import CrossCheck
from phenotax.checks.gap import Gaps
from phenotax.checks.learning_curve import LearningCurve
from phenotax.checks.net_benefit import NetBenefit
from phenotax.checks.over_time import OverTime
from phenotax.checks.pairs import Pairs
from phenotax.checks.panel import Panel
from phenotax.checks.permutation import Permutation
from phenotax.checks.regrouping import Regroupings
from phenotax.checks.selection import Selection
from phenotax.checks.studies import Studies
from phenotax.checks.subgroups import Subgroups
from phenotax.checks.tables import EachTable
from phenotax.checks.training import Training
from phenotax.checks.within_subject import WithinSubject

# In the order in which they run and are shown.
CHECKS = (
    Pairs,
    BySubject,
    WithinSubject,
    CarriedForward,
    Calibration,
    NetBenefit,
    Subgroups,
    OverTime,
    Gaps,
    Panel,
    Studies,
    EachTable,
    Confounders,
    Regroupings,
    Selection,
    Permutation,
    Covariates,
    CrossCheck,
    LearningCurve,
    Training,
)
