# Prints docs/case.md with fresh tables of keys: the first table under each section's heading is replaced.
# usage: manual/keys tables | awk -f manual/tables.awk - docs/case.md

NR == FNR {
    if (/^\[/)
        heading = "`" $0 "`"
    else
        tables[heading] = tables[heading] $0 "\n"
    next
}

/^### / {
    section = ""
    for (heading in tables)
        if (index($0, heading))
            section = heading
}

/^\|/ && (section in tables) {
    printf "%s", tables[section]
    delete tables[section]
    replacing = 1
}

!/^\|/ { replacing = 0 }
!replacing { print }

END {
    for (heading in tables) {
        print FILENAME " needs a heading " heading " with a table under it" >"/dev/stderr"
        exit 1
    }
}
