title: Protocol III as printed, and with probe and gallery swapped
protocol: yaleb_protocol3
methods:
  - csq
  - csq-swapped: {method: csq, swap: yes}
  - cghp
  - cghp-swapped: {method: cghp, swap: yes}
  - novelty
  - novelty-swapped: {method: novelty, swap: yes}
parameters:
  size: 42x48
leaderboard: no
