// For scripts/lint: Chart.js comes before the page's scripts.
declare const Chart: any;
