"""What the compiled loops of all packages share. Importing it imports numba, so do it late.

Kernels release the GIL and are never `parallel`, which can abort inside a thread pool.
"""

from functools import partial

import numba
from numba.extending import register_jitable

_compiled = partial(numba.njit, nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True)

#: Rounds as it is written.
exact_kernel = _compiled(fastmath=False)
#: May reorder sums, and assumes finite values. Each caller gets a copy of its own: a shared one
#: would round in one way when it was just compiled, and in another when it comes from the cache.
kernel = _compiled(fastmath=True, forceinline=True)
#: An exact part of other kernels. Python cannot call it, which halves the time to compile it.
step = register_jitable(error_model="numpy", fastmath=False, no_cfunc_wrapper=True)
#: A step so small that even a call would keep its loop from vectorising.
inlined = numba.njit(inline="always")
