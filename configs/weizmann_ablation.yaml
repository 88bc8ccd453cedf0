title: GPM-plus on Weizmann, less one part at a time
protocol: weizmann_few
methods:
  - gpm-plus
  - no-regression: {method: gpm-plus, classify: nearest}
  - no-mirror: {method: gpm-plus, mirror: no}
  - no-snippets: {method: gpm-plus, snippet: 1}
  - no-halves: {method: gpm-plus, halves: no}
  - no-flow: {method: gpm-plus, channels: [change, edges]}
  - no-change: {method: gpm-plus, channels: [flow, edges]}
  - no-edges: {method: gpm-plus, channels: [flow, change]}
  - whole-only: {method: gpm-plus, align: none}
  - track-only: {method: gpm-plus, align: auto}
leaderboard: no
