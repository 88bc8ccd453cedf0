title: GRM-plus on MUCT, less one part at a time
protocol: muct
methods:
  - grm-plus
  - no-regression: {method: grm-plus, ridge: 10000}  # which leaves the nearest point
  - no-shifts: {method: grm-plus, reach: 0}
  - no-regions: {method: grm-plus, region: 64, stride: 8}
  - no-contrast: {method: grm-plus, contrast: 0}
leaderboard: no
