"""Word and PowerPoint from 1997 to 2003 (.doc, .ppt), after [MS-DOC], [MS-PPT] and [MS-ODRAW]."""
