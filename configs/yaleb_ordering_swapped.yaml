title: The order of the lights, with probe and gallery swapped
protocol: yaleb_ordering
methods:
  - csq-swapped: {method: csq, swap: yes}
  - shuffled-1-swapped: {method: csq, swap: yes, order: shuffled, shuffle: 1}
  - shuffled-2-swapped: {method: csq, swap: yes, order: shuffled, shuffle: 2}
  - shuffled-3-swapped: {method: csq, swap: yes, order: shuffled, shuffle: 3}
  - shuffled-4-swapped: {method: csq, swap: yes, order: shuffled, shuffle: 4}
  - shuffled-5-swapped: {method: csq, swap: yes, order: shuffled, shuffle: 5}
  - shuffled-6-swapped: {method: csq, swap: yes, order: shuffled, shuffle: 6}
parameters:
  size: 32x32
  frame: [[0.195, 0.245], [0.805, 0.245], [0.50, 0.78]]  # both data sets in Yale B's frame
leaderboard: no
