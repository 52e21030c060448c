"""Small files of texts that several test modules write."""

FIVE_FILES = {
    "words.txt": "god\npixel\nthe\n",
    "trainLabel.txt": "1\n2\n2\n",
    "trainData.txt": "1\t1\n1\t3\n2\t2\n",
    "testLabel.txt": "2\n",
    "testData.txt": "1\t2\n",
}


ROWS = [("spam", "win cash now"), ("ham", "see you soon")] * 15


def format_rows(pattern, header=""):
    """ROWS as lines. `pattern` has the label, the text and the row index i as its fields."""
    return header + "".join(pattern.format(*row, i=i) for i, row in enumerate(ROWS))
