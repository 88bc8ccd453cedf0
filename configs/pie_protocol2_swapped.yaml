title: Protocol II with probe and gallery swapped
protocol: pie_protocol2
methods:
  - csq-swapped: {method: csq, swap: yes}
  - cghp-swapped: {method: cghp, swap: yes}
  - novelty-swapped: {method: novelty, swap: yes}
parameters:
  size: 32x32
  frame: [[0.195, 0.245], [0.805, 0.245], [0.50, 0.78]]  # both data sets in Yale B's frame
leaderboard: no
