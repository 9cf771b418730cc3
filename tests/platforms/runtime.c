/* Rust's library for Windows refers to three symbols of Microsoft's runtime. MinGW's has none. */

/* A program that uses floating point must define this. */
int _fltused = 1;

/* A panic is thrown as a C++ exception, whose type points here. Nothing reads it. */
const void *table_of_type_info[2] __asm__("\"??_7type_info@@6B@\"");

/* MinGW has the probe of the stack under another name. */
__asm__(".text\n.globl __chkstk\n__chkstk: jmp ___chkstk_ms");
