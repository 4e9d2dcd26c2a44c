"""A made-up ward's table with traceable values, and gestures shared by the serving tests."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser import new_page, press, settle, visit

MARKERS = {"id": "ZQXID", "notes": "zqxnote", "category": "Zqxrare"}


def ward_table(rows=400, note_length=20, seed=0):
    rng = np.random.default_rng(seed)
    age, size = rng.integers(30, 85, rows), rng.gamma(3, 8, rows).round(1) + 1
    risk = 1 / (1 + np.exp(3.5 - 0.03 * age - 0.05 * size))
    frame = pd.DataFrame(
        {
            "patient_id": [f"{MARKERS['id']}{row:06}" for row in range(rows)],
            "age": age,
            "size": size.round(1),
            "site": rng.choice(["North", "South", "East"], rows),
            "notes": [
                f"Seen by {MARKERS['notes']} {rng.bytes(note_length // 2).hex()}"
                for _ in range(rows)
            ],
            "recurrence": np.where(rng.random(rows) < risk, "yes", "no"),
        }
    )
    frame.loc[7, "site"] = MARKERS["category"]
    return frame.to_csv(index=False).encode()


def arrive(browser, url, **options):
    return load(new_page(browser, **options), url)


def load(page, url):
    page.goto(url)
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    settle(page)
    return page


def upload(page, name, content):
    file = {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(main(page)).to_contain_text(name)
    settle(page)


def open_table(page, name, content):
    upload(page, name, content)
    press(page, "Accept")
    expect(sidebar(page)).to_contain_text(name)
    settle(page)


def main(page):
    return page.get_by_test_id("stMain")


def sidebar(page):
    return page.get_by_test_id("stSidebar")


def start_training(page):
    visit(page, "Compare")
    page.get_by_role("button", name="Compare models").click()
    expect(main(page)).to_contain_text("Run 1 on")


def finish_training(page):
    expect(page.get_by_role("button", name="Estimate a patient's risk")).to_be_visible()
    settle(page)


def clear(page):
    press(page, "Clear my data")
    page.get_by_role("button", name="Clear everything").click()
    expect(main(page)).to_contain_text("removed from the server")
    settle(page)


def download(page, button):
    """The address and the content of what a button downloads."""
    with page.expect_download() as started:
        button.click()
    return started.value.url, started.value.path().read_bytes()


def download_table_one(page):
    page.get_by_role("tab", name="Table 1").click()
    settle(page)
    return download(page, page.get_by_role("button", name="Download CSV").first)
