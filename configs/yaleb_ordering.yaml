# Figure 4.8
protocol: yaleb_ordering
methods:
  - csq
  - shuffled-1: {method: csq, order: shuffled, shuffle: 1}
  - shuffled-2: {method: csq, order: shuffled, shuffle: 2}
  - shuffled-3: {method: csq, order: shuffled, shuffle: 3}
  - shuffled-4: {method: csq, order: shuffled, shuffle: 4}
  - shuffled-5: {method: csq, order: shuffled, shuffle: 5}
  - shuffled-6: {method: csq, order: shuffled, shuffle: 6}
  - geodesic
  - geodesic-shuffled: {method: geodesic, order: shuffled}
parameters:
  size: 32x32
  frame: [[0.195, 0.245], [0.805, 0.245], [0.50, 0.78]]  # both data sets in Yale B's frame
leaderboard: no
