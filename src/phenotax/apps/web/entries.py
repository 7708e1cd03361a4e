"""What was typed and chosen on a screen, kept as it is, whether or not it can be used."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from phenotax.apps.web.fields import Entered, fields_of

# These mean something only for the verb and the label that they were chosen for.
OF_THE_LABEL = ("classes", "cross_check", "positive", "task")


@dataclass
class Merges:
    """What becomes of a label's values.

    Attributes:
        into: The class that a value joins, or "" if it is left out.
        names: What a class is called, if not after its values.
    """

    into: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)

    def choose(self, value: str, choice: str) -> None:
        """Follow a choice that is written as the end of a rule: "=UC", "=" to leave out, or "" to keep."""
        if choice:
            self.into[value] = choice.removeprefix("=")
        else:
            self.into.pop(value, None)

    def joined(self, values: Collection[str], known: Collection[str]) -> dict[str, str]:
        """The choices that these values still allow. They join a model's `known` classes, or else each other."""
        allowed = {"", *(known or values)}
        return {value: self.into[value] for value in values if self.into.get(value) in allowed}

    def classes(self, values: Collection[str], known: Collection[str]) -> dict[str, str]:
        """Each value's class, or "" if it is left out."""
        joined = self.joined(values, known)
        heads = {value: joined.get(value, value) for value in values}
        if known:
            return heads
        return {
            value: head and (self.names.get(head) or " or ".join(one for one in values if heads[one] == head))
            for value, head in heads.items()
        }


class Entries:
    """Verbs with equal fields share what was entered, apart from the label and what depends on it."""

    def __init__(self) -> None:
        self._texts: dict[object, Entered] = {}
        self._merges: dict[object, Merges] = defaultdict(Merges)

    def get(self, verb: str, name: str) -> Entered:
        return self._texts.get(self._key(verb, name), "")

    def set(self, verb: str, name: str, value: Entered) -> None:
        self._texts[self._key(verb, name)] = value

    def suggest(self, verb: str, name: str, value: Entered) -> None:
        """Fill in a field that the user has not touched."""
        self._texts.setdefault(self._key(verb, name), value)

    def keep_only(self, verb: str, name: str, allowed: Collection[str]) -> None:
        """Forget any choice that is no longer on offer."""
        entered = self.get(verb, name)
        if isinstance(entered, list):
            self.set(verb, name, [one for one in entered if one in allowed])
        elif entered and entered not in allowed:
            del self._texts[self._key(verb, name)]

    def merges(self, verb: str) -> Merges:
        return self._merges[verb, str(self.get(verb, "label"))]

    def _key(self, verb: str, name: str) -> object:
        if name in OF_THE_LABEL:
            return verb, name, str(self.get(verb, "label"))
        return (verb, name) if name == "label" else fields_of(verb).get(name)
