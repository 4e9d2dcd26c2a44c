"""A comparison or a sweep in a workspace, with everything that it was made from."""

from dataclasses import dataclass

from bccore.compute.progress import Progress
from bccore.data.dataset import Dataset
from bccore.models.recipe import Recipe
from bccore.server.jobs import Job
from bccore.store.project import SavedRun, SavedSweep, TableKey
from bccore.store.recipes import RecipeFile
from bccore.validation.comparison import Comparison
from bccore.validation.sweep import Differences


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    table: TableKey
    data: Dataset
    choices: RecipeFile  # as the user had set them when the run was started
    job: Job[Progress[Comparison]]

    @classmethod
    def restored(cls, saved: SavedRun) -> "Run":
        """One that was saved before its end comes back as cancelled there."""
        last = Progress(1, "Done", saved.comparison)
        job = Job.ended(last, cancelled=not saved.comparison.complete)
        return cls(saved.number, saved.table, saved.data, saved.choices, job)

    def saved(self) -> SavedRun | None:
        if (so_far := self.comparison) is None:
            return None
        return SavedRun(self.number, self.table, self.data, self.choices, so_far)

    @property
    def name(self) -> str:
        return f"Run {self.number}{' (cancelled)' if self.cancelled else ''}"

    @property
    def recipe(self) -> Recipe:
        return self.choices.recipe

    @property
    def comparison(self) -> Comparison | None:
        """The models finished so far, if there are any."""
        so_far = self.job.result
        return so_far if so_far and so_far.results else None

    @property
    def cancelled(self) -> bool:
        """Whether it ended before all of its models were fitted."""
        so_far = self.job.result
        return not self.job.running and not (so_far and so_far.complete)


@dataclass(frozen=True, eq=False)
class Sweep:
    fingerprint: str  # of its dataset
    reference: Recipe
    job: Job[Progress[Differences]]

    @classmethod
    def restored(cls, saved: SavedSweep) -> "Sweep":
        job = Job.ended(Progress(1, "Done", saved.differences), cancelled=not saved.finished)
        return cls(saved.fingerprint, saved.reference, job)

    def saved(self) -> SavedSweep | None:
        finished = not (self.job.running or self.job.cancelled or self.job.error)
        so_far = self.job.result
        return SavedSweep(self.fingerprint, self.reference, so_far, finished) if so_far else None
