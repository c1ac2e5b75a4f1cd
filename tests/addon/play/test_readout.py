"""The layout of play mode's table, measured with Blender's font. A window test draws it."""

import itertools

import blf
import pytest

from velora_addon._play.readout import Rectangle, Row, Table, lay_out

WHITE = (1.0, 1.0, 1.0, 1.0)
ROWS = [
    Row("Speed", "4.0 m/s, crouched", WHITE),
    Row("Ground", "On SM_Courtyard_Floor_Cobblestones_Weathered_Large_LOD0.001", WHITE),
    Row("Last jump", "1.27 m high, 4.00 m far", WHITE),
    Row("Recording", "120 frames", WHITE),
    Row("Warning", '"Sensor": It has nothing to play, as "Door" does not move. ' * 3, WHITE),
    Row("", "Click here to play on", WHITE),
]


def table_in(width: int, height: int, scale: float = 1.0) -> Table | None:
    return lay_out(ROWS, Rectangle(60, 30, 60 + width, 30 + height), scale)


def letters_of(table: Table) -> str:
    return "".join(text.words for text in table.texts).replace(" ", "")


@pytest.mark.parametrize("scale", [1.0, 1.25, 2.0])
def test_the_panel_stays_in_its_room_and_the_text_in_the_panel(scale: float) -> None:
    for width, height in itertools.product(range(300, 1500, 53), range(110, 900, 97)):
        table = table_in(width, height, scale)
        assert table
        left, bottom, right, top = table.panel
        assert 60 <= left < right <= 60 + width
        assert 30 <= bottom < top <= 30 + height
        blf.size(0, table.font_size)
        for label, text in zip(table.texts[::2], table.texts[1::2], strict=True):
            assert left < label.x <= label.x + blf.dimensions(0, label.words)[0] < text.x
            assert text.x < text.x + blf.dimensions(0, text.words)[0] < right
            assert bottom < text.y < top - table.font_size


@pytest.mark.parametrize(("width", "font_size"), [(1200, 14), (340, 14), (300, 12), (160, 10)])
def test_a_narrow_viewport_loses_no_text(width: int, font_size: int) -> None:
    table = table_in(width, 800)
    assert table
    assert table.font_size == font_size
    every_letter = "".join(row.label + row.text for row in ROWS).replace(" ", "")
    assert letters_of(table) == every_letter


def test_a_low_viewport_keeps_the_last_lines() -> None:
    table = table_in(600, 70)
    assert table
    assert "Speed" not in letters_of(table)
    assert table.texts[-1].words == "Click here to play on"


@pytest.mark.parametrize(("width", "height"), [(100, 800), (800, 20), (-50, -50)])
def test_there_is_no_table_without_room_for_a_line(width: int, height: int) -> None:
    assert table_in(width, height) is None
