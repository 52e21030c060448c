"""A test column whose values are all new is refused by the library as by the commands."""

from support import Case

from Evaluation import cross_validate, predict, read_table, train
from ModelFile import load_model, save_model
from TreeBayes import TreeBayes
from WeightedBayes import WeightedBayes

TRAINING_ROWS = [{"smokes": smokes, "y": y} for smokes, y in [("yes", "u"), ("no", "v")] * 10]
RECODED_ROWS = [{"smokes": "Y"}, {"smokes": "N"}]


class Recoding(Case):
    def setUp(self):
        super().setUp()
        self.training = read_table(TRAINING_ROWS)

    def test_a_model_with_default_options_refuses_it_on_every_route(self):
        path = self.directory / "model.json"
        save_model(WeightedBayes(self.training), path)
        models = [train(self.training), train(self.training, TreeBayes), load_model(path)]
        for model in [*models, WeightedBayes(self.training)]:
            for rows in (RECODED_ROWS, read_table(RECODED_ROWS, like=model)):
                with self.assertRefused("'smokes'", "recoded", 'unseen="skip"'):
                    predict(model, rows)
            self.assertEqual(predict(model, [{"smokes": "no"}, {"smokes": "Y"}])[0], 1)

    def test_a_model_that_was_asked_to_skip_does_so(self):
        for model in (
            train(self.training, unseen="skip"),
            WeightedBayes(self.training, unseen="skip"),
        ):
            expected = predict(model, [{"smokes": "?"}] * 2)
            self.assertEqual(predict(model, RECODED_ROWS), expected)
            save_model(model, path := self.directory / "model.json")
            self.assertEqual(predict(load_model(path), RECODED_ROWS), expected)

    def test_a_fold_of_new_values_is_not_refused(self):
        rows = TRAINING_ROWS + [{"smokes": "Y", "y": "u"}, {"smokes": "N", "y": "v"}] * 10
        for model in (TreeBayes, WeightedBayes):
            self.assertEqual(
                cross_validate(read_table(rows), 2, "none", model=model)["skipped"], 40
            )
