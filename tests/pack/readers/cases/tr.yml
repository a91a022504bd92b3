# Model-written replies, under the reading that each one must get.
- options: [kedi, köpek, tavşan, at]
  B:
    - "Doğru cevap B'dir."
    - "Cevap: B"
    - "Doğru cevap B seçeneğidir."
    - "B şıkkı doğrudur."
    - "B seçeneğini seçiyorum."
    - "A değil, B."
    - "Resimde bir köpek var."
    - "Bu bir köpektir."
    - "Cevap A. Pardon, cevap B."
    - "Bu bir kedi değil, köpek."
    - "İkinci seçenek."
  unread:
    - "Cevap A değil."
    - "Cevap A değildir."
    - "Bilmiyorum."
    - "A veya B."
    - "Resimde köpek yok."
    - "Seçeneklerin hiçbiri doğru değil."
- question: Resimde bir köpek var mı?
  "yes":
    - "Evet, var."
    - "EVET"
    - "Cevap evet."
    - "Resimde bir köpek var."
    - "Var."
  "no":
    - "Hayır, yok."
    - "HAYIR"
    - "Cevap: hayır."
    - "Resimde köpek yok."
    - "Resimde köpek görünmüyor."
    - "Resimde köpek bulunmamaktadır."
  unread:
    - "Bilmiyorum."
    - "Evet mi hayır mı?"
    - "Resimde bir köpek var mı"
    - "Hayırlı günler."
    - "Emin değilim."
- question: Resimde bir at var mı?
  "yes": ["Bu resimde bir at var."]
- options: [kedi, köpek]
  B: ["Doğru cevap A değil B."]
- options: [kedi, köpek]
  unread: ["A doğru cevap değildir."]
  A: ["A seçeneği doğrudur."]
- question: "Resimde köpek var mı?"
  "no":
    - "Resimde köpek değil kedi var."
- options: [kedi, köpek]
  A:
    - "Bu bir kedidir."
- options: [kedi, köpek, tavşan, at]
  A:
    - "Cevap A'dır.\n\nB) köpek: havlar\nC) tavşan: zıplar"
    - "Doğru cevap **A) kedicik**\n\nDiğer seçenekler:\n\n* **B) köpek:** havlar.\n* **C) tavşan:** zıplar."
  C:
    - "Doğru cevap C'dir.\n\nDiğer seçenekler:\nA) kedi: miyavlar\nB) köpek: havlar\nD) at: büyüktür"
    - "Seçenekler:\n\nA) kedi: miyavlar\nB) köpek: havlar\n\nBu nedenle, doğru cevap:\n\nC) tavşan\n\nKulakları uzundur."
