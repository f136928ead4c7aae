"""A 0/1 knapsack by best-first branch and bound.

Workers expand nodes. A sequential stage holds the best packing so far and prunes against it.
"""

import random
from typing import NamedTuple

from skel import Again, farm, loop, pipe, share


class Node(NamedTuple):
    bound: float  # no packing below this node is worth more
    decided: int  # how many goods have been taken or left
    value: int
    room: int


def bounded(decided, value, room, goods):
    """Bound a node by filling its room greedily, with a fraction of the last good."""
    bound, left = value, room
    for worth, weight in goods[decided:]:
        bound += worth * min(1, left / weight)
        if (left := left - weight) <= 0:
            break
    return Node(bound, decided, value, room)


def branch(node, goods):
    if node.decided == len(goods):
        return []
    worth, weight = goods[node.decided]
    choices = [(node.value, node.room), (node.value + worth, node.room - weight)]
    return [bounded(node.decided + 1, value, room, goods) for value, room in choices if room >= 0]


def best_value(goods, capacity):
    """Give the most that (worth, weight) pairs can be worth within the capacity."""
    goods = sorted(goods, key=lambda good: good[1] / good[0])
    best = 0

    def prune(children):
        nonlocal best
        best = max([best, *(child.value for child in children)])
        return Again(*(child for child in children if child.bound > best))

    expand = farm(branch, ordered=False, using={"goods": share(goods)})
    search = loop(pipe(expand, prune), priority=lambda node: node.bound)
    search.run([bounded(0, 0, capacity, goods)])
    return best


if __name__ == "__main__":
    chance = random.Random(0)
    print(best_value([(chance.randint(1, 99), chance.randint(1, 99)) for _ in range(60)], 1000))
