"""Opening one of the Evaluate page's views under AppTest."""

from bccore.ui.evaluate.sections import QUESTIONS


def open_view(app, view):
    question = next(question for question, views in QUESTIONS.items() if view in views)
    app.session_state["evaluate sections"] = question
    app.run()
    menu = next((each for each in app.button_group if each.label == "View"), None)
    if menu is not None and menu.value != view:
        app.session_state["evaluate sections"] = question
        menu.set_value(view).run()
    return app
