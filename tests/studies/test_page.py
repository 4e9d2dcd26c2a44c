import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from bccore.paths import APP_FOLDER
from bccore.server.jobs import Job
from bccore.server.workspace import Workspace
from bccore.studies.registry import STUDIES
from bccore.ui.learn.demos import DEMOS
from tests.browser import new_page, press, settle


def learn(**query):
    app = AppTest.from_file(APP_FOLDER / "app.py", default_timeout=300)
    app.run().switch_page("pages/learn.py")
    app.query_params.update(query)
    return app.run()


def test_another_demo_reaches_the_address_though_the_browser_sent_the_old_one():
    app = learn(**{"lambda": "0"})
    app.button_group(key="demo").set_value("Thresholds").run()
    assert app.query_params["demo"] == "Thresholds"


@pytest.mark.parametrize("demo", DEMOS)
def test_every_demo_opens_on_a_sentence_and_a_picture(demo):
    app = learn(demo=demo)
    assert not app.exception and not app.error
    assert app.session_state["demo"] == demo
    assert len(app.info) == 1 and app.get("plotly_chart")


def test_a_link_reopens_a_demo_for_a_new_visitor(browser, app_url):
    teacher, student = new_page(browser), new_page(browser)
    teacher.goto(f"{app_url}/learn?demo=The+leak")
    expect(teacher.get_by_text("From what is known at surgery")).to_be_visible()
    teacher.get_by_text("Give the model follow-up time", exact=True).click()
    expect(teacher.get_by_text("The AUC jumps")).to_be_visible()
    settle(teacher)
    press(teacher, "Link")
    expect(teacher.locator("code")).to_contain_text("follow-up=")
    student.goto(teacher.locator("code").inner_text())
    expect(student.get_by_text("The AUC jumps")).to_be_visible()
    teacher.context.close()
    student.context.close()


def test_a_protocol_runs_only_when_asked_for():
    app = learn(section="Papers")
    assert "94.53%" in app.info[0].value
    assert [button.label for button in app.main.button] == ["Run the paper's protocol"]
    assert not app.metric and not app.dataframe


def test_a_cancelled_paper_is_marked_and_can_be_run_again():
    def script(workspace, name):
        from bccore.ui.learn.papers import show_paper

        show_paper(workspace, name)

    workspace, name = Workspace(), next(iter(STUDIES))
    workspace.jobs[f"study {name}"] = name, Job.ended(None, cancelled=True)
    app = AppTest.from_function(script, args=(workspace, name), default_timeout=60).run()
    assert "cancelled" in app.warning[0].value
    assert [button.label for button in app.button] == ["Run the paper's protocol"]


# The labels of each plot that cross one another.
COLLISIONS = """() => [...document.querySelectorAll(".js-plotly-plot")].flatMap(plot => {
    const labels = [...plot.querySelectorAll(".annotation-text, .legendtext, .xtitle, .ytitle")]
    const boxes = labels.map(label => label.getBoundingClientRect())
    const cross = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2
    return labels
        .filter((_, i) => boxes.some((box, j) => i !== j && cross(box, boxes[i])))
        .map(label => label.textContent)
})"""


def test_no_labels_collide_on_a_classroom_projector(browser, app_url):
    page, found = new_page(browser, viewport={"width": 1024, "height": 768}), {}
    page.goto(f"{app_url}/learn")
    for demo in DEMOS:
        page.get_by_role("radio", name=demo).first.click()
        settle(page)
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        found[demo] = page.evaluate(COLLISIONS)
    page.add_style_tag(content=".js-plotly-plot text { font-size: 400px !important }")
    assert page.evaluate(COLLISIONS)  # so the search can find them
    page.context.close()
    assert found == {demo: [] for demo in DEMOS}
