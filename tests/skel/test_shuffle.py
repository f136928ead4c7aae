import numpy as np
import pytest

import skel


def by_remainder(block, offset, modulus):
    return [[n + offset for n in block if n % modulus == rest] for rest in range(modulus)]


def test_each_new_block_gets_its_piece_of_every_old_one_in_order(runtime):
    blocks, offsets = skel.Blocks([[1, 2, 3], [], [4, 6]]), skel.Blocks([0, 10, 20])
    merged = skel.shuffle(blocks, by_remainder, lambda *given: given, offsets, 2, parts=2)
    assert list(merged) == [([[2], [], [24, 26]], 2), ([[1, 3], [], []], 2)]


def test_a_wrong_number_of_pieces_is_an_error(runtime):
    with pytest.raises(ValueError, match="by_remainder gave 3 pieces for 2 parts"):
        skel.shuffle(skel.Blocks([[1], [2]]), by_remainder, list, 0, 3)


def spilled_after_asking_for(nbytes):
    from distributed import get_worker

    skel.make_room(nbytes)
    return len(get_worker().data.slow)


def test_make_room_spills_only_if_it_must_and_loses_nothing():
    with skel.processes(1, memory_limit="2GB"):
        blocks = skel.Blocks([1, 2]).map(lambda n: np.full(100_000, n))
        assert skel.farm(spilled_after_asking_for)(1) == 0
        assert skel.farm(spilled_after_asking_for)(skel.current().memory) >= 2
        assert skel.map(np.sum)(blocks) == [100_000, 200_000]
