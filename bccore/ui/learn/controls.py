"""Controls whose state is in the page's address, so that a link reopens it."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

import streamlit as st

_TOOLTIPS = {  # by the control's name in the address
    "lambda": "The power to which values are raised: 1 keeps their shape, 0.5 is like a square "
    "root, and 0 is the logarithm.",
    "follow-up": "The time from surgery to the event, or to the last contact.",
    "step": "Feature selection keeps the columns that look most useful. SMOTE makes up patients "
    "of the rarer outcome, between real ones.",
    "when": "Cross-validation splits the patients into folds, and tests on each fold in turn.",
    "splits": "A split divides the patients at random into those to learn from and to test on.",
    "augment": "Adds slightly altered copies of the patients that the model learns from.",
    "threshold": "A patient is flagged at or above this risk.",
    "prevalence": "The share of people who have the event.",
    "spread": "Above 1, high risks are made higher and low ones lower. Below 1, all draw together.",
    "odds": "Above 1, every risk is made too high. Below 1, too low.",
    "depth": "How many yes/no questions each tree may ask about a patient.",
}


def linked(widget: Callable[..., Any], label: str, key: str, *values: Any, **options: Any) -> Any:
    def keep_in_address() -> None:
        # The browser may send a new value with its old address. A value set in code is put back.
        st.session_state[key] = st.session_state[key]

    options |= {"help": _TOOLTIPS.get(key), "on_change": keep_in_address}
    return widget(label, *values, key=key, bind="query-params", **options)


def choice(
    label: str,
    key: str,
    options: Sequence[str],
    widget: Callable[..., Any] = st.segmented_control,
    **more: Any,
) -> str:
    """One of a few options, at first the first."""
    return linked(widget, label, key, options, default=options[0], required=True, **more)


def link_button() -> None:
    """Draw it after the controls."""
    query = urlencode(st.query_params.to_dict())
    with st.popover("Link", type="tertiary", icon=":material/link:"):
        st.caption("This address reopens the page as it is now.")
        st.code(f"{st.context.url}?{query}".rstrip("?"), language=None, wrap_lines=True)
