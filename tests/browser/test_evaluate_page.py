from playwright.sync_api import expect

from tests.browser.driving import layout_faults, press, saved
from tests.live_app import settle
from zonoscope.engine import Options, Tactic, evaluate, load_evaluation
from zonoscope.sample_models.evaluation import sample_inputs, sample_networks


def test_from_the_curves_to_a_diagnosed_input(page, tmp_path):
    data, file = sample_inputs(), tmp_path / "digits.zeval"
    given = {"labels": data.labels, "clip": (0, 1), "first": 8, "out": file}
    found = evaluate(sample_networks(), data.values, [0.02, 0.06], Options(Tactic("deepz")), **given)
    page.set_input_files("#chooser", file)
    expect(page.locator("#hardness table")).to_have_count(2, timeout=60_000)
    settle(page)
    expect(page.locator("#gallery img")).to_have_count(int(found.counts("plain").unknown[1]))
    assert layout_faults(page) == []
    press(page, "[")
    expect(page.locator("#verdict")).to_contain_text(f"{found.counts('plain').verified[0] / 8:.1%} certified")
    assert (
        load_evaluation(saved(page, page.get_by_role("button", name="Save", exact=True), tmp_path)).radii
        == found.radii
    )
    press(page, "]")
    page.locator("#gallery button").first.click()
    settle(page)
    expect(page.locator("#why")).to_contain_text("critical abstraction")
