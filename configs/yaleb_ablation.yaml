title: GRM-plus on Yale B, less one part at a time
protocol: yaleb_single_gallery
splits: [subset4, subset5]
methods:
  - grm-plus
  - no-regression: {method: grm-plus, ridge: 10000}  # which leaves the nearest point
  - no-shifts: {method: grm-plus, reach: 0}
  - no-regions: {method: grm-plus, region: 64, stride: 8}
  - no-contrast: {method: grm-plus, contrast: 0}
leaderboard: no
