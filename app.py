"""The dashboard. Start it with `bccore app` or `streamlit run app.py`."""

import streamlit as st

from bccore.server.lifecycle import Server
from bccore.ui.shell import run_app

if __name__ == "__main__":  # run as a script, with no server, as Streamlit's AppTest does
    run_app()
else:
    server = Server()
    app = st.App(run_app, middleware=[server.gateway], lifespan=server.lifespan)
