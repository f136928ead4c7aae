"""C4.5's rules as serial numba functions.

No kernel allocates: callers pass in the working memory. That lets numba leave out reference
counting, which would otherwise cost more than the work on a small node.
"""

import skel.kernels

kernel = skel.kernels.kernel(_nrt=False)
subkernel = skel.kernels.subkernel(_nrt=False)
inlined = skel.kernels.subkernel(_nrt=False, forceinline=True)  # for the innermost loops
