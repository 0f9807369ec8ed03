/*
 * Compiles a file under src/cli into the program, as a string. The compiler does not report such a file as
 * a dependency, so cli.mk lists them.
 */
#ifndef GPUTRACE_CLI_EMBED_H
#define GPUTRACE_CLI_EMBED_H

#define EMBED(name, file)                                                                                    \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"src/cli/" file "\"\n.byte 0\n.popsection");          \
	extern const char(name)[] __attribute__((visibility("hidden")))

#endif
