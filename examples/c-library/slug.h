/* The text in lower case, with one dash for each run of other characters. The caller frees it. */
char *slug(const char *text);
