"""What a model asks of a patient: raw values, from which it makes its other columns itself."""

from dataclasses import dataclass

from bccore.data.steps.plan import Steps
from bccore.models.profile import Profile
from bccore.preparation.schema import Schema


@dataclass(frozen=True, eq=False)
class Fields:
    """A date is encoded as days since 1970."""

    schema: Schema
    profile: Profile
    counted: int  # the first so many bear on the risk; the rest only say who is in the group
    steps: Steps  # those that lead from here to the model's columns and to its group

    @property
    def optional(self) -> list[str]:
        return self.schema.names[self.counted :]

    @property
    def variable(self) -> list[int]:
        """The fields that a risk can be plotted against, those that matter most first."""
        columns, weights = self.schema.columns, self.profile.weights
        found = (at for at in range(self.counted) if columns[at].kind != "date")
        return sorted(found, key=lambda at: -weights[at])
