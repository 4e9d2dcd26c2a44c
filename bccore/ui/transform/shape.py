"""The transform and λ, and what they do to each column."""

import numpy as np
import streamlit as st

from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.evaluation.statistic import Statistic
from bccore.models.recipe import Recipe
from bccore.plots.theme import ACCENT, NEUTRAL
from bccore.plots.transform import histogram_figure, likelihood_figure, quantile_figure
from bccore.preparation.power import SKEWED_FROM, TRANSFORMS, is_skewed
from bccore.server.workspace import Workspace
from bccore.ui.kept import kept
from bccore.ui.recipe_controls import change, control
from bccore.ui.widgets import answer, bound, caption, chart, table
from bccore.validation import preview

_SCOPES = {
    "continuous": "All continuous columns",
    "chosen": "Chosen columns",
    "all": "Every column",
}
_ENCODINGS = {"one-hot": "One indicator for each category", "label": "One column of codes"}
_SKEWNESS = "0 is symmetric; above 0 there is a long tail of high values."


def show_transform(workspace: Workspace, data: Dataset) -> None:
    columns, x = workspace.remember(("continuous", data), lambda: preview.continuous_values(data))
    if not columns:
        answer("This table has no continuous predictor, so a transform has nothing to reshape.")
        _more_settings(workspace, columns)
        return
    recipe = workspace.recipe
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        control(
            workspace,
            st.segmented_control,
            "transform",
            options=list(TRANSFORMS),
            format_func=TRANSFORMS.get,
            required=True,
            help="Pulls in a long tail, which can help linear models. Trees are unaffected.",
        )
        if recipe.transform in ("box-cox", "yeo-johnson"):
            _lambda_controls(workspace)
        at = _choose_column(workspace, columns, int(np.abs(preview.skewness(x)).argmax()))
    caption(_choice_sentence(recipe))

    column, shape = columns[at], preview.shapes(columns[at : at + 1], x[:, [at]], recipe)
    before, after, lam = shape.before[:, 0], shape.after[:, 0], float(shape.lambdas[0])
    family = "yeo-johnson" if recipe.transform in ("yeo-johnson", "log1p") else "box-cox"
    profile = workspace.remember(
        ("lambda", data, at, family),
        lambda: preview.lambda_profile(before, family),  # type: ignore[arg-type]
    )
    answer(_sentence(shape, profile.best, TRANSFORMS[family]) + _treatment(shape, recipe))
    changed = not np.isnan(lam) or recipe.clip > 0
    left, right = st.columns(2)
    with left:
        chart(histogram_figure(before, f"Before: {column.title_with_unit}", NEUTRAL), "Before")
        chart(quantile_figure(before, after if changed else None), "Q-Q plot")
    with right:
        chart(histogram_figure(after, "After, in standard deviations", ACCENT), "After")
        chart(likelihood_figure(profile, None if np.isnan(lam) else lam), "Likelihood of lambda")
    caption(
        f"Shown on {len(x):,} rows. In training, each fold learns the transform again, from its "
        "training rows alone."
    )
    every = st.expander("Every continuous column", on_change="rerun", key="every column")
    if every.open:
        with every:
            two = st.column_config.NumberColumn(format="%.2f")
            skew = st.column_config.NumberColumn(format="%.2f", help=_SKEWNESS)
            formats = {"λ": two, "Skewness before": skew, "Skewness after": skew}
            table(preview.shapes(columns, x, recipe).table(), "Transformed columns", formats)
    _more_settings(workspace, columns)


def _lambda_controls(workspace: Workspace) -> None:
    lam = workspace.recipe.lam
    bound(
        *(st.toggle, "Set λ myself", "own lambda", lam is not None),
        lambda own: change(workspace, lam=0.5 if own else None),
        help="Otherwise each column gets the λ that makes it most nearly bell-shaped.",
    )
    if lam is not None:
        control(
            workspace,
            st.slider,
            "lam",
            min_value=min(-2.0, lam),
            max_value=max(2.0, lam),
            step=0.05,
            help="1 changes nothing, 0.5 is the square root, 0 the logarithm, −1 the reciprocal.",
        )


def _choose_column(workspace: Workspace, columns: tuple[Column, ...], most_skewed: int) -> int:
    titles = {column.name: column.title for column in columns}
    name = kept(
        *(workspace, st.selectbox, "Column to look at", columns[most_skewed].name),
        options=list(titles),
        format_func=titles.get,
        width=240,
    )
    return list(titles).index(name)


def _choice_sentence(recipe: Recipe) -> str:
    bends = any(recipe.settings_of(name)["splines"] for name in ("logistic", "cox"))
    if recipe.transform == "auto":
        splines = ", and lets the regressions bend (splines) as far as the data show" * bends
        return (
            f"Automatic logs a column whose skewness is over {SKEWED_FROM:g}{splines}. Any other "
            "choice, None included, fits straight lines to that shape, which is for teaching."
        )
    lines = "still bend, as set under Compare" if bends else "are straight lines, for teaching"
    return (
        f"With this choice, the regressions {lines}. Automatic, the default, logs skewed columns "
        "and lets the regressions bend, which usually gives more accurate risks."
    )


def _treatment(shape: preview.Shapes, recipe: Recipe) -> str:
    if not np.isnan(shape.lambdas[0]):
        return " Automatic takes its logarithm, which is λ = 0." * (recipe.transform == "auto")
    if recipe.transform == "auto" and not is_skewed(shape.before)[0]:
        why = "has negative values" if (shape.before < 0).any() else "has no long upper tail"
        return f" It is not logged, since it {why}."
    unchosen = " It is left as it is, since it is not among the columns chosen below."
    return unchosen * (recipe.transform != "none" and recipe.transform_on == "chosen")


def _sentence(shape: preview.Shapes, best: Statistic, family: str) -> str:
    title, lam, shift = shape.columns[0].title, shape.lambdas[0], shape.shifts[0]
    before, after = (float(preview.skewness(x)[0]) for x in (shape.before, shape.after))
    likeliest = (
        f"The best {family} λ is {best.estimate:z.2f} "
        f"(95% interval {best.lower:z.2f} to {best.upper:z.2f})."
    )
    if np.isnan(lam):
        return f"{title} has a skewness of {before:z.2f}, where 0 is symmetric. {likeliest}"
    added = "" if np.isnan(shift) else f" To make every value positive, {shift:.3g} is added first."
    return (
        f"The skewness of {title} goes from {before:z.2f} to {after:z.2f}, where 0 is symmetric. "
        f"{likeliest}{added}"
    )


def _more_settings(workspace: Workspace, columns: tuple[Column, ...]) -> None:
    folded = st.expander("Columns, outliers and encoding", on_change="rerun", key="more settings")
    if not folded.open:
        return
    with folded:
        first, second, third = st.columns(3, gap="large")
        with first:
            control(
                workspace,
                st.radio,
                "transform_on",
                label="Transform which columns",
                options=list(_SCOPES),
                format_func=_SCOPES.get,
                help="Every column includes yes/no numbers, grades and label-encoded categories.",
            )
            if workspace.recipe.transform_on == "chosen":
                titles = {name: name for name in workspace.recipe.transform_columns}
                titles |= {column.name: column.title for column in columns}
                control(
                    workspace,
                    st.multiselect,
                    "transform_columns",
                    label="Columns",
                    options=list(titles),
                    format_func=titles.get,
                )
        with second:
            control(
                workspace,
                st.select_slider,
                "clip",
                options=sorted({0.0, 0.005, 0.01, 0.025, 0.05, workspace.recipe.clip}),
                format_func=lambda share: f"{share * 100:g}%" if share else "Off",
                help="This share of each tail is pulled in. No row is lost.",
            )
        with third:
            control(
                workspace,
                st.radio,
                "encoding",
                label="Categories",
                options=list(_ENCODINGS),
                format_func=_ENCODINGS.get,
                help="Codes (label encoding) imply an order that most categories do not have.",
            )
