title: Protocol IV as printed, and with probe and gallery swapped
protocol: yaleb_protocol4
methods:
  - csq
  - csq-swapped: {method: csq, swap: yes}
  - cghp
  - cghp-swapped: {method: cghp, swap: yes}
  - novelty
  - novelty-swapped: {method: novelty, swap: yes}
parameters:
  size: 56x64
  frame: [[0.195, 0.245], [0.805, 0.245], [0.50, 0.78]]  # both data sets in Yale B's frame
leaderboard: no
