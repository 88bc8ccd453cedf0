title: Protocol I with probe and gallery swapped
protocol: pie_protocol1
methods:
  - csq-swapped: {method: csq, swap: yes}
  - cghp-swapped: {method: cghp, swap: yes}
  - novelty-swapped: {method: novelty, swap: yes}
parameters:
  size: 32x32
leaderboard: no
