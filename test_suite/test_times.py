"""Dates and durations: every spelling gives one number, and an ambiguous column is not guessed."""

import random
from datetime import date, datetime, timedelta

from support import Case

from Evaluation import train
from NumberStyles import NumberStyle, format_styled_number
from TableReader import read_table

DATE_FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y"]
DATE_FORMATS += ["%d %b %Y", "%d-%b-%y", "%B %d, %Y"]
TIME_FORMATS = [" %H:%M:%S", "T%H:%M:%SZ", " %I:%M:%S %p", ", %H:%M:%S.%f +00:00"]


def count_days(moment):
    """The oracle: the calendar's ordinal, and the fraction of the day."""
    days = moment.toordinal() - date(1970, 1, 1).toordinal()
    return days + (moment.hour * 3600 + moment.minute * 60 + moment.second) / 86400


class TimeCase(Case):
    def read(self, cells, **options):
        rows = "".join(f"{cell}\t{'uv'[i % 2]}\n" for i, cell in enumerate(cells))
        return read_table(self.write_file("t.tsv", "x\ty\n" + rows), **options)

    def read_numbers(self, cells, **options):
        data = self.read(cells, **options)
        self.assertEqual(data.numeric, {"x"}, cells[:3])
        return list(data.table.columns["x"])


class Dates(TimeCase):
    def test_every_spelling_gives_the_same_days(self):
        rng = random.Random(31)
        start = datetime(1950, 1, 1)
        moments = [start + timedelta(seconds=rng.randrange(99 * 365 * 86400)) for _ in range(60)]
        for date_format in DATE_FORMATS:
            cells = [moment.strftime(date_format) for moment in moments]
            self.assertEqual(self.read_numbers(cells), [count_days(x) // 1 for x in moments])
            for time_format in TIME_FORMATS:
                cells = [moment.strftime(date_format + time_format) for moment in moments]
                self.assertClose(self.read_numbers(cells), [count_days(x) for x in moments])

    def test_time_zones_and_unpadded_fields(self):
        cells = ["1970-01-02T03:00+03:00", "1970-1-1 19:00 -0500", "2 Jan 1970 0:00 UTC"]
        self.assertEqual(self.read_numbers([*cells, "Jan 2, 1970 12:00 AM"]), [1, 1, 1, 1])

    def test_one_late_date_determines_the_order(self):
        early = [f"{1 + i % 12}/{1 + i % 11}/{1970 + i}" for i in range(8000)]
        self.assertEqual(self.read_numbers(["2/1/1970", *early, "13/1/1970"])[0], 1)
        self.assertEqual(self.read_numbers(["2/1/1970", *early, "1/13/1970"])[0], 31)

    def test_an_ambiguous_column_is_categories_with_a_note(self):
        for cells, cause in [
            (["01/02/2024", "03/04/2024"], "day or the month first"),
            (["13/02/2024", "03/14/2024"], "'13/02/2024' has the day first and '03/14/2024'"),
        ]:
            data = self.read(cells)
            self.assertEqual(data.F["x"], cells)
            self.assertMentions(data.notes, "categories", cause)
            with self.assertRefused("line 2", cause):
                self.read(cells, numeric="x")

    def test_a_model_keeps_the_order(self):
        model = train(self.read(["13/01/1970", "14/01/1970"]))
        self.assertEqual(self.read_numbers(["02/01/1970", "1970-02-01"], like=model), [1, 31])
        for cell in ("01/13/1970", "30/02/1970", "25569"):
            with self.assertRefused("line 2", cell, "day, month, year"):
                self.read([cell], like=model)

    def test_after_iso_dates_a_test_column_must_show_its_own_order(self):
        model = train(self.read(["1970-01-13", "1970-01-14"]))
        self.assertEqual(self.read_numbers(["02/01/1970", "01/13/1970"], like=model), [31, 12])
        with self.assertRefused("line 2", "day or the month first"):
            self.read(["02/01/1970"], like=model)

    def test_two_digit_years_get_a_note(self):
        self.assertMentions(self.read(["13/2/49", "1/2/50"]).notes, "1950 to 2049", "2049-02-13")
        self.assertEqual(self.read(["13/2/2049", "1/2/1950"]).notes, [])

    def test_missing_dates_and_stray_words(self):
        cells = [f"1970-01-{day:02}" for day in range(1, 31)]
        data = self.read(["", "NA", *cells, "never"], na="never")
        self.assertEqual([x.features["x"] for x in data.data], [*"??", *map(str, range(30)), "?"])
        with self.assertRefused("line 32", "'never'", "`na`"):
            self.read([*cells, "never"])

    def test_what_is_no_date_stays_categories(self):
        for cells in [
            ["2011-12", "2012-13"],
            ["1.2.3", "1.13.4"],
            ["555-12-3456", "123-45-6789"],
            ["2024-13-45", "2024-99-01"],
            ["1 box 24", "2 box 12"],
            ["10-14", "15-19"],
            ["1/2", "3/4"],
            ["1:1", "1:100"],
        ]:
            self.assertEqual(self.read(cells).F["x"], cells)
        self.assertEqual(self.read(["2024-01-01", "2024-01-02"], categorical="x").numeric, set())

    def test_an_arff_date_attribute(self):
        text = "@attribute x date\n@attribute y {u,v}\n@data\n1970-01-02T12:00:00,u\n?,v\n"
        data = read_table(self.write_file("t.arff", text))
        self.assertEqual([x.features["x"] for x in data.data], ["1.5", "?"])


class Durations(TimeCase):
    def test_spellings(self):
        cells = ["0:00:01", "100:02:03.5", "-0:01:00", "2 days, 0:00:01", "-1 days +23:00:00"]
        self.assertEqual(self.read_numbers(cells), [1, 360123.5, -60, 172801, -3600])
        self.assertEqual(self.read_numbers(["12:30 AM", "12:30 pm", "13:30"]), [1800, 45000, 48600])

    def test_two_fields_beside_three_are_ambiguous(self):
        data = self.read(["59:30", "1:02:03"])
        self.assertEqual(data.numeric, set())
        self.assertMentions(data.notes, "'59:30'", "m:ss")

    def test_a_stray_duration_among_numbers_is_named(self):
        with self.assertRefused("line 2", "'1:30'"):
            self.read(["1:30", *(f"{i}.5" for i in range(30))])


class Formatting(Case):
    def test_a_number_is_shown_in_its_style(self):
        for number, style, expected in [
            (31.0, NumberStyle(time="dmy"), "1970-02-01"),
            (19000 + 1 / 3, NumberStyle(time="ymd"), "2022-01-08 08:00:00"),
            (3723.0, NumberStyle(time="duration"), "1:02:03"),
            (70.0, NumberStyle(unit="kg"), "70 kg"),
            (1e99, NumberStyle(time="ymd"), "1e+99"),
            (float("nan"), NumberStyle(unit="$"), "?"),
            (2.5, None, "2.5"),
        ]:
            self.assertEqual(format_styled_number(number, style), expected)
