"""Rows of cells as people save them."""

import pytest

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.tables import read_rows


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1,-2\n3,0.25,1e2\n",
        "\ufeff0.5,1,-2\r\n\r\n,,\r\n3,0.25,1e2",
        "0.5,1,-2,\r3,0.25,1e2,\r\x1a",
        "0,5;1;\N{MINUS SIGN}2\n3;0,25;1,0E+02\n",
        "0,5\t1\t-2\n3\t0,25\t100\n",
        "0.5,\t1,\t-2\n3,\t0.25,\t100\n",
        '"0,5", "1", "-2"\n"3","0,25","100"\n',
        "sep=|\n0.5|1|-2\n3|0.25|100\n",
        "# pixels; two rows\n  0.5  1 -2\n3 0.25 100 \n",
    ],
)
def test_the_same_numbers_however_they_are_saved(text):
    numbers = [[row.number(column) for column in range(len(row.cells))] for row in read_rows(text)]
    assert numbers == [[0.5, 1, -2], [3, 0.25, 100]]


def test_rows_know_their_lines():
    rows = read_rows('a,"two\nlines"\n\n"b;c",d\n')
    assert [(row.line, row.cells) for row in rows] == [(1, ("a", "two\nlines")), (4, ("b;c", "d"))]


def test_a_semicolon_in_a_note_is_no_separator():
    assert read_rows("a,b,slow; try again")[0].cells == ("a", "b", "slow; try again")


def test_a_stray_quote_spoils_only_its_line():
    assert [row.cells for row in read_rows('a,b\n"c,d\ne,f\n')] == [("a", "b"), ("c,d",), ("e", "f")]


@pytest.mark.parametrize("text", ["a;1,200", "a,1.200", "0.5;1.200", "0,5\t1,200"])
def test_the_tables_decimal_mark_before_three_digits(text):
    assert read_rows(text)[0].number(1) == 1.2


@pytest.mark.parametrize("text", ["a;1.200", 'a,"1,200"', "0.5;1,200", "0,5\t1.200"])
def test_the_other_mark_before_three_digits_is_ambiguous(text):
    with pytest.raises(InputError, match=r"line 1, column 2: '1.200' is ambiguous; write 1200 or 1.200"):
        read_rows(text)[0].number(1)


@pytest.mark.parametrize("cell", ["", "seven", "nan", "inf", "1e999", "1_000", "1.2.3"])
def test_what_is_not_a_number_is_refused(cell):
    with pytest.raises(InputError, match=r"line 2, column 2: .* is not a finite number"):
        read_rows(f"\na,{cell}")[0].number(1)


@pytest.mark.parametrize("cell", ["1,250.5", "1.250,5", "1\xa0250,5", "1'250.5"])
def test_thousands_that_leave_no_doubt(cell):
    assert read_rows(f"a;{cell}")[0].number(1) == 1250.5


def test_grouped_thousands_tell_the_decimal_mark():
    (row,) = read_rows("a;1,250,000;1,200")
    assert row.number(1) == 1_250_000
    with pytest.raises(InputError, match="ambiguous"):
        row.number(2)


def test_a_spreadsheets_error_is_no_comment():
    text = "# a\n#b, c\n#TODO\n#####\n#1,2\n#N/A,1\n#ЗНАЧ!,1\n#¡VALOR!,1\n#NAME?\n"
    assert [row.line for row in read_rows(text)] == [6, 7, 8, 9]


def test_an_endless_cell_is_refused():
    with pytest.raises(InputError, match="line 1"):
        read_rows("x" * 1_000_000)
