"""Groups item indices by small integer keys, with a stable counting sort."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import IndexListsRef, IntsRef


def group_by_key(
    keys: IntsRef, keys_per_item: cython.int, key_count: cython.int, lists: IndexListsRef
) -> cython.void:
    """Fill `lists` so that list k holds the items that have key k, in rising order.

    `keys` holds `keys_per_item` keys for item 0, then as many for item 1, and so on.
    """
    lists.start.fill(key_count + 1, 0)
    lists.items.resize(keys.size())
    starts: cython.p_int = lists.start.ref(0)
    items: cython.p_int = lists.items.ref(0)
    key: cython.int
    for key in keys[0]:
        starts[key] += 1
    for key in range(key_count):
        starts[key + 1] += starts[key]
    given: cython.p_int = keys.ref(0)
    item: cython.int
    entry: cython.int
    for item in range(keys.size() // keys_per_item - 1, -1, -1):
        for entry in range(keys_per_item):
            key = given[keys_per_item * item + entry]
            starts[key] -= 1
            items[starts[key]] = item
