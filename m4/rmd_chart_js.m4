# RMD_CHART_JS: finds the plotting library that goes into each report. Sets CHART_JS, a variable and a macro.
AC_DEFUN([RMD_CHART_JS], [
AC_ARG_WITH([chart-js],
    [AS_HELP_STRING([--with-chart-js=FILE],
        [chart.min.js of Chart.js 3 (default: that of Debian's libjs-chart.js)])],
    [], [with_chart_js=/usr/share/javascript/chart.js/chart.min.js])
AC_MSG_CHECKING([for Chart.js 3])
AS_CASE([$with_chart_js], [/*], [CHART_JS=$with_chart_js], [CHART_JS=`pwd`/$with_chart_js])
AS_IF([test ! -f "$CHART_JS"],
      [AC_MSG_ERROR([$CHART_JS is missing: run scripts/install-deps, or name it with --with-chart-js=FILE])])
AS_IF([grep -q 'Chart\.js v3\.' "$CHART_JS"], [],
      [AC_MSG_ERROR([$CHART_JS is not Chart.js 3 with its licence notice: name that with --with-chart-js=FILE])])
AC_MSG_RESULT([$CHART_JS])
AC_SUBST([CHART_JS])
AC_DEFINE_UNQUOTED([CHART_JS], ["$CHART_JS"], [The file of the plotting library.])
])
