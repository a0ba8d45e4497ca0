import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.tables import flat, read, vowel_table

from vowelstream.streams.errors import InputError
from vowelstream.streams.language.files import load_language, parse_language, to_toml
from vowelstream.streams.language.fitting import fit_language
from vowelstream.streams.opening import open_source


def test_a_fit_recovers_the_language_that_made_the_corpus():
    truth = load_language("kalaallisut")
    fitted = fit_language(read(flat(open_source(truth).sample(0).tokens(0, 20_000))))
    assert fitted.phones() == truth.phones()
    for name, gaussian in truth.gaussians().items():
        assert_allclose(fitted.gaussians()[name].mean, gaussian.mean, atol=8)
        assert_allclose(np.diag(fitted.gaussians()[name].covariance), np.diag(gaussian.covariance), rtol=0.06)
        assert fitted.frequencies()[name] == pytest.approx(truth.frequencies()[name], abs=0.01)
    for found, true in zip(*(sorted(each.shifts()) for each in (fitted, truth)), strict=True):
        assert found[:3] == true[:3]
        assert found.shift == pytest.approx(true.shift, abs=12)


def test_a_pooled_fit_is_in_the_average_speakers_hertz():
    fitted = fit_language(read(vowel_table(3000)))
    assert fitted.features["F1"] == "Hz (average speaker)"
    assert_allclose(fitted.gaussians()["i"].mean, [330, 2530], rtol=0.01)


def test_each_speaker_keeps_their_own_vowels_and_lacks_those_they_never_said():
    table = vowel_table(3000).query("not (speaker == 'Bo' and vowel == 'u')")
    fitted = parse_language(to_toml(fit_language(read(table, normalize="none"), per_speaker=True)))
    assert_allclose([fitted.gaussians(name)["i"].mean[1] for name in ("Ann", "Bo")], [2300, 2760], rtol=0.01)
    assert set(open_source(fitted).sample(0, infant=1).tokens(0, 999).keys["phoneme"]) == {"i", "ä"}


def test_a_number_gets_a_slope_and_a_vowel_with_one_token_gets_a_spread():
    table = vowel_table(900).query("speaker == 'Ann'").reset_index(drop=True)
    table["rate"] = np.random.default_rng(1).normal(5, 1, len(table))
    table["F2"] -= 90 * (table["rate"] - 5) * (table["vowel"] == "i")
    table.loc[0, ["vowel", "following"]] = ["y", ""]
    fitted = fit_language(read(table, context=("rate", "following")))
    (slope,) = [shift for shift in fitted.shifts() if shift.context == "rate"]
    assert (slope.phoneme, slope.shift["F2"]) == ("i", pytest.approx(-90, abs=15))
    assert_allclose(np.sqrt(np.diag(fitted.gaussians()["y"].covariance)), [25, 70], rtol=0.15)


def test_a_fit_needs_labels_and_spread():
    with pytest.raises(InputError, match="--gold"):
        fit_language(read(vowel_table(), gold="none"))
    with pytest.raises(InputError, match="too few distinct tokens"):
        fit_language(read("vowel,F1,F2\na,700,1200\ni,300,2200\n"))
