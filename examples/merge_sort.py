"""Merge sort, as a divide and conquer whose sorts and merges all run on workers."""

import numpy as np

import skel


def halves(values):
    return np.array_split(values, 2)


def merge(_, runs):
    return np.sort(np.concatenate(runs), kind="stable")  # finds the two runs and merges them


merge_sort = skel.divide_and_conquer(
    halves, merge, is_small=lambda values: len(values) <= 100_000, solve=np.sort
)

if __name__ == "__main__":
    print(merge_sort)
    print(merge_sort(np.random.default_rng(0).permutation(1_000_000)))
