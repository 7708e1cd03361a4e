"""The works that the Methods can cite."""

# A work is listed when the Methods cite it by its key. Each has its source, and its DOI if it has one.
WORKS = {
    "Benjamini and Hochberg 1995": (
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate. Journal of the Royal Statistical"
        " Society B 57:289–300.",
        "10.1111/j.2517-6161.1995.tb02031.x",
    ),
    "Breiman 2001": (
        "Breiman L (2001). Random forests. Machine Learning 45:5–32.",
        "10.1023/A:1010933404324",
    ),
    "DerSimonian and Laird 1986": (
        "DerSimonian R, Laird N (1986). Meta-analysis in clinical trials. Controlled Clinical Trials 7:177–188.",
        "10.1016/0197-2456(86)90046-2",
    ),
    "Dieterle et al. 2006": (
        "Dieterle F, Ross A, Schlotterbeck G, Senn H (2006). Probabilistic quotient normalization as robust method to"
        " account for dilution of complex biological mixtures. Analytical Chemistry 78:4281–4290.",
        "10.1021/ac051632c",
    ),
    "Hoerl and Kennard 1970": (
        "Hoerl AE, Kennard RW (1970). Ridge regression: biased estimation for nonorthogonal problems."
        " Technometrics 12:55–67.",
        "10.1080/00401706.1970.10488634",
    ),
    "Lo and Marculescu 2019": (
        "Lo C, Marculescu R (2019). MetaNN: accurate classification of host phenotypes from metagenomic data using"
        " neural networks. BMC Bioinformatics 20(Suppl 12):314.",
        "10.1186/s12859-019-2833-2",
    ),
    "Mallick et al. 2021": (
        "Mallick H, et al. (2021). Multivariable association discovery in population-scale meta-omics studies."
        " PLoS Computational Biology 17(11):e1009442.",
        "10.1371/journal.pcbi.1009442",
    ),
    "Mreyoud et al. 2022": (
        "Mreyoud Y, Song M, Lim J, Ahn T-H (2022). MegaD: deep learning for rapid and accurate disease status"
        " prediction of metagenomic samples. Life 12(5):669.",
        "10.3390/life12050669",
    ),
    "Nadeau and Bengio 2003": (
        "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning 52:239–281.",
        "10.1023/A:1024068626366",
    ),
    "Paulson et al. 2013": (
        "Paulson JN, Stine OC, Bravo HC, Pop M (2013). Differential abundance analysis for microbial marker-gene"
        " surveys. Nature Methods 10:1200–1202.",
        "10.1038/nmeth.2658",
    ),
    "Rubin 1981": (
        "Rubin DB (1981). The Bayesian bootstrap. Annals of Statistics 9:130–134.",
        "10.1214/aos/1176345338",
    ),
    "Van Calster et al. 2019": (
        "Van Calster B, et al. (2019). Calibration: the Achilles heel of predictive analytics. BMC Medicine 17:230.",
        "10.1186/s12916-019-1466-7",
    ),
    "van der Maaten and Hinton 2008": (
        "van der Maaten L, Hinton G (2008). Visualizing data using t-SNE. Journal of Machine Learning Research"
        " 9:2579–2605.",
        "",
    ),
    "Vickers and Elkin 2006": (
        "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating prediction models."
        " Medical Decision Making 26:565–574.",
        "10.1177/0272989X06295361",
    ),
    "Wilson 1927": (
        "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. Journal of the"
        " American Statistical Association 22:209–212.",
        "10.1080/01621459.1927.10502953",
    ),
}


def cited(paragraphs: list[str]) -> list[str]:
    works = (work for key, work in WORKS.items() if any(key in text for text in paragraphs))
    return [f"{source} doi:{doi}" if doi else source for source, doi in works]
