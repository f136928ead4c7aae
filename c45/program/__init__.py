"""C4.5's stages, each a short program of skeletons. `c45.learn` runs them in turn.

sort        farm(rank a column)
grow        loop(pipe(spread, conquer), priority=size), while a node is huge, and then
            loop(pipe(farm(divide), conquer), priority=size)
spread      pipe(map(score), reduce(join), choose, map(split), reduce(join)), over columns
thresholds  one search for all of the tree's cuts
prune       divide_and_conquer(split a node's cases, prune it above its pruned branches)

`cases` is what tasks carry, `grain` sizes them, and `sample` reuses one sort for many trees.
"""
