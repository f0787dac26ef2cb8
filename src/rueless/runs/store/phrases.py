"""What most entries have in common, as zlib's preset dictionary. Stored entries need it, so it must never change."""

PHRASES = (
    b'["record","AskedRow",["dict","prediction",null,"spread",null,"is_audit",false,"is_hidden",false,"by",null,'
    b'"turn",1]]["record","Label",["dict","value",["record","Costs",["dict","costs",["array","<f8",[45],"C",0],'
    b'"filled",["array","<i8",[0],"C",360],"played",null]]["record","AskedRound",["dict","latest",-Infinity,'
    b'"may_be_utc",false,"is_key_a_name",false,"ask",["record","RecordedAsk",["dict","inputs",["record",'
    b'"RoundInputs",["dict","hint",null,"time",null,"features",null,"request",null,"closed",null,"current",null]],'
    b'"asked_for",null,"dim",45,"calls",["list",["record","Call",["dict","used",["array","<i8",[10],"C",0],'
    b'"amounts",["array","<f8",[10],"C",80],"answer",["list","ratio",1.0,"fingerprint",["array","<f8",[2],"C",'
    b'160]]]],"own",["record","Call",["dict","used",["again",1],"amounts",["again",2],"answer",["list",'
    b'"fingerprint",null]],"own_mean",["record","Call",["dict","used",["array","<i8","answer",null,"ratio",null,'
    b'"fingerprint",null]],"assignment",null,"forecast",["array","<f8","interval",["tuple","runner_up",["record",'
    b'"Alternative",["dict","point",["record","Point",["dict","dim","ratio",1.0]],"extra",]],"fees",null,'
    b'"broke_promise",false,"restarts_certificate",false]],"observed",null,"is_same_date",false,"replaces",null]]'
)
