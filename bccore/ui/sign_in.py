"""Sign-in, where the server has it: Streamlit's OpenID Connect, and a list of who may pass."""

import time

import streamlit as st

from bccore.server.deployment import SignIn
from bccore.ui.widgets import caption, plain

# Streamlit's own cookie would last 30 days, whatever became of the account meanwhile.
SIGN_IN_HOURS = 12


def is_admitted(sign_in: SignIn | None) -> bool:
    return sign_in is None or (_is_signed_in() and sign_in.admits(st.user))


def sign_in_page() -> None:
    if _is_signed_in():
        st.error(plain(f"{_name()} may not use this server. Ask whoever runs it for access."))
        st.button("Sign out", on_click=st.logout)
    else:
        st.write("Sign in with your organisation's account. Only you will see your work here.")
        st.button("Sign in", type="primary", on_click=st.login, icon=":material/login:")


def account_menu() -> None:
    with st.popover("Sign out", type="tertiary", icon=":material/logout:"):
        caption(f"Signed in as {_name()}.")
        st.write("Signing out also removes your tables, settings and results from the server.")
        st.button("Sign out and clear", type="primary", on_click=st.logout)


def _is_signed_in() -> bool:
    age = time.time() - float(str(st.user.get("iat", 0)))
    return st.user.get("is_logged_in") is True and age < 3600 * SIGN_IN_HOURS


def _name() -> str:
    return str(st.user.get("email") or st.user.get("name") or "This account")
