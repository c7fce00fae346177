"""The bonuses that the two papers compare with. Each is a `Bonus`, as LIBERTY's shaping is."""
