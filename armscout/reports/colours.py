"""The colours of all plots. Colour-blind readers can tell them apart."""

BLUE, ORANGE, BLACK = "#0072b2", "#d55e00", "#1a1a1a"
GREY, LIGHT_GREY = "#777777", "#999999"

# The label and the colour of the hand by each model.
NOMINAL, CALIBRATED = ("nominal model", ORANGE), ("calibrated model", BLUE)
