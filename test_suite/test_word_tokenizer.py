"""Splitting texts into words."""

import doctest
import random
from itertools import groupby

from support import Case

import WordTokenizer
from Documents import Corpus, MultinomialNB
from Migrations import tokenize_basic_words
from WordTokenizer import tokenize


class Words(Case):
    def assertWords(self, text, words):
        self.assertEqual(set(tokenize(text)), set(words.split()))

    def test_the_docstrings_examples(self):
        failed, attempted = doctest.testmod(WordTokenizer, verbose=False)
        self.assertEqual((failed, attempted > 0), (0, True))

    def test_words_in_any_script(self):
        self.assertEqual(tokenize("Cafe\u0301 CAFÉ Straße"), ["café", "café", "strasse"])
        self.assertWords("हिन्दी भाषा Мир", "हिन्दी भाषा мир")
        self.assertWords("co\xadop\u200bshop", "coop shop")

    def test_each_emoji_is_a_word(self):
        self.assertEqual(tokenize("ok😀😡go \U0001faea"), ["ok", "😀", "😡", "go", "\U0001faea"])
        self.assertEqual(tokenize("❤\ufe0fyou 👍🏽"), ["❤", "you", "👍"])

    def test_a_run_of_symbols_is_a_word(self):
        self.assertWords("C++, C# £5 ^_^ -_-", "c ++, # £ 5 ^_^ -_-")
        self.assertWords("a\x07b!😀!", "a b ! 😀")

    def test_an_emoticon_is_found_inside_a_run_of_symbols(self):
        self.assertWords("great!:)) late:-(", "great !:)) :) late :-(")
        self.assertEqual(tokenize_basic_words("late :-( see:(a)"), ["late", "see", "a", ":-("])

    def test_bigrams_and_trigrams_count_in_a_script_without_spaces(self):
        self.assertWords(
            "我爱北京GPU好。吗", "我 爱 北 京 我爱 爱北 北京 我爱北 爱北京 gpu 好 。 吗"
        )
        self.assertWords("ดี", "ด ี ดี")

    def test_a_word_also_counts_in_its_unmarked_form(self):
        self.assertWords("İYİ", "i\u0307yi\u0307 iyi")
        self.assertWords("kırmızı", "kırmızı kirmizi")
        self.assertWords("جَمِيلٌ جمـــيل ـ", "جَمِيلٌ جمـــيل جميل ـ")

    def test_random_texts_keep_their_basic_words_and_gain_their_symbols(self):
        rng, symbols = random.Random(23), ":;-()+£^_"
        for _ in range(500):
            text = "".join(rng.choices(symbols + "aB1 İı北京😀", k=rng.randint(0, 12)))
            words, basic_words = tokenize(text), tokenize_basic_words(text)
            self.assertEqual(words[: len(basic_words)], basic_words)
            runs = {"".join(run) for inside, run in groupby(text, symbols.__contains__) if inside}
            self.assertEqual({w for w in words[len(basic_words) :] if w[0] in symbols}, runs)

    def test_order_tells_classes_apart_in_a_script_without_spaces(self):
        model = MultinomialNB(Corpus(["上海", "海上"], [0, 1], [], ["Shanghai", "at sea"]))
        self.assertEqual(model.predict(["在上海", "在海上"]), [0, 1])
