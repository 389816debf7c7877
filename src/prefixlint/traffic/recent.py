"""A memo whose size does not depend on the length of the log."""


class Recent[Key, Item]:
    """Keeps what was used lately, in two generations. An item that a whole generation leaves unused is dropped."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._weight = 0
        self._young: dict[Key, Item] = {}
        self._old: dict[Key, Item] = {}

    def get(self, key: Key, weight: int = 1) -> Item | None:
        item = self._young.get(key)
        if item is None and (item := self._old.pop(key, None)) is not None:
            self.put(key, item, weight)
        return item

    def put(self, key: Key, item: Item, weight: int = 1) -> None:
        if self._weight >= self._capacity:
            self._old, self._young, self._weight = self._young, {}, 0
        self._young[key] = item
        self._weight += weight

    def replace(self, key: Key, old: Item, new: Item) -> None:
        """For an item of the same weight. It does nothing unless the old one is held."""
        if self._young.get(key) is old:
            self._young[key] = new
