import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadmark.core.markings import ANY_CLASS
from roadmark.core.taxonomy import CEYMO, DASHED_LINE, MANHOLE, OTHER_WORD, Taxonomy, spelling_key


@pytest.mark.parametrize(
    "names",
    [["SL", "CL"], ["sl"], ["BL", "CL", "SL"], ["CL", "PC", "SL"], ["CL", "EL", "SL"], ["CL", "SL", "arrow", "zebra"]],
)
@pytest.mark.parametrize("build", [Taxonomy.declared, Taxonomy.inferred])
def test_initials_alone_do_not_make_a_class_ceymos(names, build):
    taxonomy = build(names)
    assert sorted(taxonomy.names) == sorted(names)
    assert not any(each.is_known or each.stencil for each in taxonomy)
    assert "slow" not in taxonomy and not taxonomy.lookalikes


def test_a_code_scheme_that_shares_some_of_ceymos_is_the_users_own():
    assert Taxonomy.declared(["SL", "CL", "EL", "LA", "RA"])["SL"].description == "SL"
    assert Taxonomy.declared(["SL", "slow", "stop", "zebra"]).names == ("SL", "slow", "stop", "zebra")


@pytest.mark.parametrize("labels", [["SA", "SL"], ["slow"], ["Bus Lane", "cl"], ["PC"], ["DM", "DMM"], []])
def test_labels_that_point_to_ceymo_give_its_list(labels):
    assert Taxonomy.inferred([*labels, ANY_CLASS]) == CEYMO


@pytest.mark.parametrize("names", [["CL", "LA", "RA", "SL"], ["LA", "RA", "SA", "SL", "zebra"]])
@pytest.mark.parametrize("build", [Taxonomy.declared, lambda names: Taxonomy.inferred(names * 5)])
def test_arrows_do_not_make_the_initials_of_lines_ceymos(names, build):
    taxonomy = build(names)
    assert list(taxonomy.names) == names and not taxonomy["SL"].is_known and taxonomy.mirror_images["LA"] == "RA"


@pytest.mark.parametrize("label", ["parking bay", "GW", "U-turn arrow", "STOP", "止まれ"])
def test_a_label_in_use_that_is_like_none_of_ceymos_is_one_more_class(label):
    assert Taxonomy.inferred(["SA", "PC", "DM", "SL"] * 9 + [label] * 5) == Taxonomy.declared([*CEYMO.names, label])
    assert Taxonomy.inferred(["SA", "PC", "DM", "SL"] * 9 + [label] * 4) == CEYMO


@pytest.mark.parametrize("label", ["SAA", "AS", "SR", "dimond", "straight arow", "arrow", "crossing", "Left"])
def test_a_label_like_one_of_ceymos_is_no_class_however_often_it_is_used(label):
    assert Taxonomy.inferred(["SA", "PC", "SL", label] * 50) == CEYMO


def test_a_known_class_beyond_ceymos_is_listed_only_where_it_is_named():
    assert Taxonomy.inferred(["SA"]) == CEYMO
    assert Taxonomy.inferred(["SA", "PC", "Hatching"]).names_of_kind("area") == ("PC", "JB", "Hatching")
    assert Taxonomy.declared(["zebra", "hatching"]).names_of_kind("area") == ()


def test_with_one_more_class_each_known_one_is_as_before():
    taxonomy = Taxonomy.declared([*CEYMO.names, "parking bay"])
    assert taxonomy.classes[:11] == CEYMO.classes
    assert taxonomy.names_of_kind("area") == ("PC", "JB")
    assert taxonomy.mirror_images == CEYMO.mirror_images and taxonomy.mirror_images["LA"] == "RA"
    assert taxonomy.lookalikes == {DASHED_LINE, MANHOLE, OTHER_WORD}
    assert Taxonomy.declared([*CEYMO.names, "Manhole", "lane_line"]).lookalikes == {OTHER_WORD}


def test_known_classes_keep_the_users_spelling_beside_other_ones():
    taxonomy = Taxonomy.declared(["Left arrow", "right_arrow", "SLA", "zebra"])
    assert taxonomy.mirror_images == {"Left arrow": "right_arrow", "right_arrow": "Left arrow"}
    assert (taxonomy.name_of(" la "), taxonomy["Left arrow"].stencil) == ("Left arrow", "LA")


def test_two_spellings_of_a_class_cannot_both_be_declared():
    for names in (["SA", "straight arrow"], ["stop line", "Stop_Line"]):
        with pytest.raises(ValueError, match="are the same class"):
            Taxonomy.declared(names)
    assert len(Taxonomy.declared(["1-11", "11-1"])) == 2


def test_a_config_adds_to_what_is_known():
    taxonomy = Taxonomy.own(["l", "r", "zebra"]).with_mirror_pairs([("L", "R")]).changed("Zebra", kind="area")
    assert (taxonomy.mirror_images, taxonomy.names_of_kind("area")) == ({"l": "r", "r": "l"}, ("zebra",))


def test_classes_of_two_lists_are_paired_by_meaning():
    own = Taxonomy.declared(["SL", "CL", "Left Arrow", "zebra"])
    assert [CEYMO.index_of_same(each) for each in own] == [None, None, 1, None]


def test_bare_names_behave_as_they_did_when_stored():
    assert Taxonomy.from_json(list(CEYMO.names)) == CEYMO
    assert Taxonomy.from_json(["SL", "CL"])["SL"].description == "slow"
    mixed = Taxonomy.from_json(["PC", "zebra"])
    assert (mixed["PC"].kind, mixed["PC"].stencil, mixed.mirror_images) == ("symbol", "PC", {})
    assert mixed.colours == {"PC": (255, 57, 59), "zebra": (106, 140, 190)}


@pytest.mark.parametrize("damage", [{"kind": "blob"}, {"colour": None}, {"mirror_image": "x"}, {"aliases": 1}])
def test_a_damaged_description_is_refused(damage):
    with pytest.raises(ValueError, match=r"damaged|unknown kind"):
        Taxonomy.from_json([CEYMO.to_json()[0] | damage])


@given(st.lists(st.sampled_from([*CEYMO.names, "slow", "cycle lane", "Diamond", "zebra", "EL", "停止"]), unique=True))
def test_a_list_keeps_its_meaning_as_names_and_as_json(names):
    try:
        taxonomy = Taxonomy.declared(names)
    except ValueError:
        assert len({CEYMO[name].name if name in CEYMO else spelling_key(name) for name in names}) < len(names)
        return
    assert Taxonomy.declared(taxonomy.names) == taxonomy
    assert Taxonomy.from_json(json.loads(json.dumps(taxonomy.to_json()))) == taxonomy
    assert len(set(taxonomy.colours.values())) == len(names)
