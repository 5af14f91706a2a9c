"""The log encoding that the edge networks work in. Their graphs and the host's tables share it."""

import math

MU = 2000.0  # puts the log curve close to PU21 on a 4000 cd/m² display
LOG_RANGE = math.log1p(MU)
CELL = 4  # a core sees the frame as cells of this side
# A pixel's flag rises from 0 to 1 between these shares of the white level.
NEARLY_FULL, FULL = 0.96, 0.98
