import io
from pathlib import Path

import numpy as np
import onnx
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driving import click, layout_faults, press, saved
from tests.live_app import LiveApp, settle
from tests.shared_data import shared
from zonoscope import sample_models
from zonoscope.engine.formats.load import load_property
from zonoscope.sample_models.catalogue import digit_images

DATA = Path(sample_models.__file__).parent / "data"

_DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.querySelector("#graph").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def drop(page, files):
    page.evaluate(_DROP, [[name, list(data)] for name, data in files.items()])


def save(page, button, folder):
    return saved(page, page.get_by_role("button", name=button, exact=True), folder)


def test_a_dropped_network_and_image_become_a_problem_and_a_vnnlib_file(page, tmp_path):
    picture = io.BytesIO()
    Image.fromarray(np.rint(255 * digit_images()[6]).astype(np.uint8)).save(picture, "PNG")
    drop(page, {"my <net>.onnx": (DATA / "mnist_3x10.onnx").read_bytes(), "six.png": picture.getvalue()})
    expect(page.locator(".summary")).to_contain_text("class 6 wins")
    page.get_by_label("true label").press_sequentially("2")
    expect(page.locator(".summary")).to_contain_text("The centre is misclassified")
    page.get_by_label("true label").fill("6")
    page.locator("#dialog").get_by_label("radius").fill("3/255")
    region = load_property(save(page, "Save as VNN-LIB", tmp_path)).regions[0]
    assert (region.favourite, float(region.upper[0])) == (6, 3 / 255)

    click(page, "Open")
    expect(page.locator(".pill")).to_have_text("✓ Verified")
    page.locator("#title").get_by_label("radius").fill("0.4")
    page.keyboard.press("Enter")
    expect(page.locator(".pill")).to_have_text("✕ Counterexample")


def test_a_file_of_100_mb_opens(page, tmp_path):
    model = onnx.load(DATA / "worked_example.onnx")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(27_000_000, np.float32), "unused"))
    onnx.save(model, tmp_path / "large.onnx")
    assert (tmp_path / "large.onnx").stat().st_size > 100 * 2**20
    page.set_input_files("#chooser", [tmp_path / "large.onnx", DATA / "worked_example.vnnlib"])
    expect(page.locator("#title")).to_contain_text("large · worked_example")
    expect(page.locator("#verdict")).to_contain_text("−1.94")


def test_a_saved_trace_opens_in_another_tab_and_is_checked(visit, app, tmp_path):
    page = visit(app)
    press(page, "j")
    press(page, "a")
    path = save(page, "Save", tmp_path)
    other = visit(app)
    other.set_input_files("#chooser", path)
    expect(other.locator(".pill")).to_have_text("Not proved yet, unchecked")
    click(other, "Check")
    click(other, "Run")
    expect(other.locator(".pill")).to_have_text("✓ Verified")


def test_no_manual_work_is_lost_to_a_reload_a_dropped_connection_or_a_killed_server(visit, tmp_path):
    with LiveApp(tmp_path) as first:
        page = visit(first, expected_errors=["ERR_CONNECTION_REFUSED"])
        press(page, "j")
        press(page, "a")
        page.add_init_script(
            "WebSocket = class extends WebSocket { constructor(...to) { super(...to); window.link = this } }"
        )
        page.reload()
        expect(page.locator("#tree")).to_contain_text("x₃,₁ ≥ 0")
        page.evaluate("link.close()")
        expect(page.locator("#offline")).to_be_visible()
        expect(page.locator("#offline")).to_be_hidden()
        click(page, "Step")
        expect(page.locator("#timeline-heading")).to_contain_text("fix 2")
        first.kill()
    with LiveApp(tmp_path, "--sample", "classifier", port=first.port):
        expect(page.locator("#offer")).to_contain_text("Worked example, 2 fixes")
        click(page, "Restore")
        page.locator("#tree li", has_text="root").click()
        expect(page.locator("#decision")).to_contain_text("made by hand")
        expect(page.locator("#offer")).to_be_hidden()


def test_a_residual_network_is_at_home(page):
    folder = shared("vnncomp2021/cifar10_resnet")
    page.set_input_files("#chooser", [folder / "resnet_2b.onnx", *folder.glob("prop_3_*")])
    expect(page.locator("#graph .skip")).to_have_count(2, timeout=120_000)
    expect(page.locator("#why")).to_contain_text("is the critical abstraction", timeout=120_000)
    assert layout_faults(page) == []
    page.locator("#waterfall li", has_text="ReLU on a₃").click()
    page.locator("#waterfall li", has_text="channel").first.click()
    page.locator("#waterfall li", has_text="x₃[c").first.click()
    page.get_by_role("button", name="Map").click()
    expect(page.locator("#detail")).to_contain_text("of 1,024 neurons undecided")
    expect(page.locator(".outcome")).to_contain_text("Split x₃[c")
    page.get_by_role("button", name="Step").click()
    expect(page.locator("#timeline-heading")).to_contain_text("fix 1", timeout=120_000)
    page.get_by_role("button", name="Undo").click()
    settle(page)
