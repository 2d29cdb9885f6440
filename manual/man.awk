# Recasts docs/case.md as the Markdown of a man page, which has room for neither wide tables nor links.

# A link to another page becomes that page's name, and one within the page its text alone.
function without_links(text,    before, link, after) {
    while (match(text, /\[[^][]*\]\([^()]*\)/)) {
        before = substr(text, 1, RSTART - 1)
        after = substr(text, RSTART + RLENGTH)
        split(substr(text, RSTART + 1, RLENGTH - 2), link, /\]\(/)
        sub(/#.*/, "", link[2])
        text = before link[1] (link[2] == "" ? "" : " (see *" link[2] "*)") after
    }
    return text
}

function is_main(column) {
    return columns == 2 || names[column] == "meaning"
}

# A row becomes a term and its definition: the main column, then the others under their names.
function print_row(    cells, column, text) {
    split($0, cells, / *\| */)
    for (column = 3; column <= columns + 1; column++)
        if (is_main(column))
            text = cells[column] (text == "" ? "" : "  \n  ") text
        else if (cells[column] != "")
            text = text (text == "" ? "" : "  \n  ") "*" names[column] ":* " cells[column]
    print cells[2] "\n: " text "\n"
}

/^```/ { in_code = !in_code }
in_code || /^```/ { print; next }

{ $0 = without_links($0); row = /^\|/ ? row + 1 : 0 }

row == 1 { columns = split($0, names, / *\| */) - 2 }
row > 2 { print_row() }
row { next }

/^# / { print "# NAME\n\nringmd-case - the case file of a ringmd simulation\n\n# DESCRIPTION"; next }
/^## / { $0 = toupper($0) }
/^##/ { sub(/#/, "") }
{ print }

END { print "\n# SEE ALSO\n\n**ringmd**(1), which says where the other pages of the manual are." }
