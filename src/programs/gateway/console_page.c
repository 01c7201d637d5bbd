/*
 * console_page.c
 *		The console's files, which console/build.mk compresses and builds in.
 */
#include "postgres_fe.h"

#include "programs/gateway/console.h"

typedef struct PageFile
{
	const char *name;
	const char *media_type;
	const char *gzip;
	size_t size;
} PageFile;

#ifdef WITH_CONSOLE
#include "console_files.h"

#define PAGE_FILE(name, media_type, bytes)                                             \
	{name, media_type "; charset=utf-8", (const char *) (bytes), sizeof(bytes)},
#else
#define PAGE_FILE(name, media_type, bytes)
#endif

/* clang-format off */
static const PageFile files[] = {
	PAGE_FILE("index.html", "text/html", index_html)
	PAGE_FILE("main.js", "text/javascript", main_js)
	PAGE_FILE("main.css", "text/css", main_css)
	PAGE_FILE("icon.svg", "image/svg+xml", icon_svg)
	{NULL}
};
/* clang-format on */

const bool console_is_built = lengthof(files) > 1;

void
console_serve_file(Request *request)
{
	const char *name = path_variable(&request->path, request->route->pattern, "file");

	for (const PageFile *file = files; file->name != NULL; file++)
	{
		if (strcmp(file->name, name ? name : "index.html") != 0)
			continue;
		reply_set(&request->reply, MHD_HTTP_OK, pg_malloc0(file->size + 1));
		memcpy(request->reply.body, file->gzip, file->size);
		request->reply.gzip_size = file->size;
		request->media_type = file->media_type;
		return;
	}
	reply_error(&request->reply, ERROR_NO_ROUTE, "the console has no such file");
}
