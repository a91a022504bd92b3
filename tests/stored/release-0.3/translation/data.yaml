# Give this file as `data`. `default` is where the English and all other tasks come from.
default: "sample"
pope_de: {translation: de.xlsx}
