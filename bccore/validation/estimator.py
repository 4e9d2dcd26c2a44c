"""bccore's models as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from bccore.arrays import Floats
from bccore.compute.workers import Threads
from bccore.data.columns import Column, as_category
from bccore.data.observed import Observed
from bccore.errors import BccoreError
from bccore.models.catalogue import Value
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData
from bccore.preparation.recipe import Resampling, SelectionMethod, Transform
from bccore.preparation.schema import Schema
from bccore.validation.crossfit import Fitter
from bccore.validation.final import fit_pipeline


class Classifier(ClassifierMixin, BaseEstimator):
    """One of bccore's models for a yes/no outcome, with its preparation and calibration.

    It takes a raw frame: text and categorical columns are categories, and any value may be missing.
    `fit` neither audits the table nor validates the model; `bccore.train` does both.

    Parameters
    ----------
    model
        A name from the catalogue, such as "logistic" or "xgboost".
    settings
        As `{"model": {"setting": value}}`.
    transform, lam, clip, resample, select, features, members, tune, seed, jobs
        As for `bccore.compare`. A `lam` of None is chosen by maximum likelihood.

    Examples
    --------
    >>> import bccore
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import cross_val_score
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> classifier = bccore.Classifier("logistic", transform="box-cox")
    >>> bool(cross_val_score(classifier, X, y, cv=2, scoring="roc_auc").mean() > 0.98)
    True
    """

    def __init__(
        self,
        model: str = "average",
        *,
        transform: Transform = Recipe.transform,
        lam: float | None = Recipe.lam,
        clip: float = Recipe.clip,
        resample: Resampling = Recipe.resample,
        select: SelectionMethod = Recipe.select,
        features: int = Recipe.features,
        members: Sequence[str] = Recipe.members,
        settings: Mapping[str, Mapping[str, Value]] | None = None,
        tune: bool = Recipe.tune,
        seed: int = Recipe.seed,
        jobs: int | None = None,
    ) -> None:
        self.model, self.transform, self.lam, self.clip = model, transform, lam, clip
        self.resample, self.select, self.features = resample, select, features
        self.members, self.settings, self.tune = members, settings, tune
        self.seed, self.jobs = seed, jobs

    def _set_transform(self, name: Transform) -> None:
        self._transform = name

    # It cannot be read back, because scikit-learn takes whatever has `transform` for a transformer.
    transform = property(fset=_set_transform)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        stored = {name: name for name in self._get_param_names()} | {"transform": "_transform"}
        return {name: getattr(self, attribute) for name, attribute in stored.items()}

    def fit(self, X: Any, y: Any) -> "Classifier":
        """The later of the two classes, in sorted order, is the event."""
        y = validate_data(self, y=y)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if (count := len(self.classes_)) != 2:
            classes = f"{count} class{'es' * (count > 1)}"
            raise ValueError(f"Only binary classification is supported, and y has {classes}.")
        columns = [_column(str(name), values) for name, values in frame.items()]
        frame = frame.assign(
            **{c.name: as_category(frame[c.name]) for c in columns if c.kind == "category"}
        )
        schema = Schema.of(frame, columns)
        encoded = EncodedData("", schema, schema.encode(frame), Observed(codes == 1))
        recipe = self._recipe().for_width(len(columns))
        if "cox" in recipe.learners_of(self.model):
            raise BccoreError("The Cox model needs a follow-up time.", "Use bccore.train for it.")
        kept, self.pipeline_, _ = fit_pipeline(
            encoded, recipe, self.model, Fitter(Threads(self.jobs))
        )
        self.schema_ = kept.schema
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        coded = [column.name for column in self.schema_.columns if column.kind == "category"]
        frame = frame.assign(**{name: as_category(frame[name]) for name in coded})
        risk = self.pipeline_.risk(self.schema_.encode(frame))
        return np.column_stack([1 - risk, risk])

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = replace(tags.input_tags, allow_nan=True)
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        raw = isinstance(X, pd.DataFrame)
        X = validate_data(self, X, reset=reset, skip_check_array=raw, **{} if raw else _NUMBERS)
        return pd.DataFrame(X).set_axis([str(at) for at in range(X.shape[1])], axis=1)

    def _recipe(self) -> Recipe:
        given = {name: value for name, value in self.get_params().items() if name not in _OWN}
        changes = (self.settings or {}).items()
        settings = tuple((model, *each) for model, values in changes for each in values.items())
        return Recipe(models=(self.model,), members=tuple(self.members), settings=settings, **given)


_NUMBERS = {"dtype": float, "ensure_all_finite": "allow-nan"}
_OWN = ("model", "members", "settings", "jobs")


def _column(name: str, values: pd.Series) -> Column:
    if pd.api.types.is_numeric_dtype(values):
        return Column(name, "number")
    if values.dtype.kind in "mM":
        raise BccoreError(
            f"Column {int(name) + 1} holds dates.", "Make a number of it, such as an age."
        )
    return Column(name, "category", ordered=bool(getattr(values.dtype, "ordered", False)))
